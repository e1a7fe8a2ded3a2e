#define str(x) #x
#define xstr(x) str(x)
#define cat(a, b) a ## b
#define xcat(a, b) cat(a, b)
#define ONE 1
#define DIR .
str(a   b  +c); str( a ); str(); str("q\n" 'c' '\''); str(ONE); xstr(ONE); str(a/**/b); str(a
  b); xstr(DIR/inc_types.h); xstr(-ONE); xstr(- ONE); str((a, b)); str(@);
#define spaced(a, b) [a][ b ]a b
xstr(spaced( 1,2));
cat(a, b); cat(, b); cat(a, ); cat(,); cat(ONE, ONE); xcat(ONE, ONE); cat(O, NE); cat(1, e) cat(1e, +) cat(., 5);
cat(+, +) cat(<<, =) cat(-, >) cat(L, "wide") cat(a b, c d) cat(c, at)(1, 2);
#define three(a, b, c) a ## b ## c
three(1, 2, 3) three(, 2, 3) three(1, , 3) three(1, 2, ) three(, , 3) three(, , );
#define object x ## y
object;
#define hashes # ## #
xstr(a hashes b);
#define wide(x) L ## #x
wide(text);
#define both(x) x #x x ## _t
both(ONE);
#define not_an_operator # x
a not_an_operator;
#define vector(type, n) xcat(type, n)
#define WIDTH 4
vector(float, WIDTH) v;
