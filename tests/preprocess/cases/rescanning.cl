#define self self + 1
self; self self;
#define ping pong a
#define pong ping b
ping; pong;
#define id(x) x
id(id)(1); id(id(id(2))); id(self); id(ping);
#define late id
late(3); late late (4); late; late
(5);
#define open id(6
open); open + 7);
#define left(x) x * right
#define right(x) left(x)
left(2)(9); left(1)(2)(3)(4);
#define LPAREN (
#define COMMA ,
#define EMPTY
id LPAREN 8); id(id LPAREN 9)); id EMPTY (10); id(id EMPTY (11));
#define pair(a, b) <a|b>
#define forward(x) pair(x)
forward(1 COMMA 2); pair((a, b), (c)); pair(,); pair( , x); pair([a, b]);
#define none() nothing
none() none( ) none;
#define apply(f, x) f(x)
apply(id, apply(id, 1)); apply(left, 2)(3);
#define defer(f) f EMPTY
#define again() loop
#define loop() x defer(again)()()
loop(); id(loop()); id(id(loop()));
#define painted id(painted
painted);
#define object (a) a
object(1);
#define swap(a, b) b a
swap(swap(1, 2), swap(3, 4));
#undef self
self;
#define twice 1
#undef twice
#define twice 2
twice;
pair(1,
#ifdef twice
  yes
#else
  no
#endif
);
#define unused(x) 0
unused(pair(1));
#define $dollar with$dollar
$dollar;
