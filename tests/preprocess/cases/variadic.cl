// std: c
#define all(...) [__VA_ARGS__]
all() all(1) all(1, 2) all((1, 2), 3) all(,);
#define rest(first, ...) first(__VA_ARGS__)
rest(f) rest(f,) rest(f, 1, 2);
#define named(format, arguments...) printf(format, arguments)
named("%d %d", 1, 2);
#define gnu(format, ...) printf(format, ## __VA_ARGS__)
gnu("a") gnu("a", 1) gnu("a", 1, 2) gnu("a",);
#define only(...) f(0, ## __VA_ARGS__)
only() only(1);
#define text(...) #__VA_ARGS__
text() text(a,b ,  c);
#define EMPTY
#define optional(a, ...) f(a __VA_OPT__(, (__VA_ARGS__)))
optional(1) optional(1,) optional(1, 2) optional(1, EMPTY) optional(1, 2, 3);
#define glued(a, ...) a ## __VA_OPT__(x y) ## z
glued(p) glued(p, 1) glued(, 1);
#define quoted(a, ...) #__VA_OPT__(a ## a  b)
quoted(p) quoted(p, 1) quoted(, 1);
#define count(...) fifth(__VA_ARGS__, 4, 3, 2, 1, 0)
#define fifth(a, b, c, d, e, ...) e
count(a) count(a, b) count(a, (b, c), d);
