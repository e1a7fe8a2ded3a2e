#include "../plain.h"
inner;
