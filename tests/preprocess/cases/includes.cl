#include "include/guarded.h"
#include "include/guarded.h"
#include "include/once.h"
#include "include/sub/../once.h"
#include <layered.h>
#define QUOTED "include/plain.h"
#include QUOTED
#define ANGLED <only_second.h>
#include ANGLED
#define str(x) #x
#define path(x) str(x)
#define FOLDER include
#include path(FOLDER/sub/inner.h) // comment
#if __has_include("include/once.h") && __has_include(<layered.h>) && __has_include(QUOTED) && !__has_include("no.h")
found
#endif
int inside[] = {
#include "include/plain.h"
};
