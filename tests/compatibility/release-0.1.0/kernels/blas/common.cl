#ifdef VENDOR_AMD
#define TILE local
#else
#define TILE global
#endif
