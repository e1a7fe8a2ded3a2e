// std: CL2.0 CL3.0
void __attribute__((overloadable)) only_ellipsis(...);
void __attribute__((overloadable)) after_parameter(int first, ...);
