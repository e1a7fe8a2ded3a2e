// std: CL1.2 CL2.0
kernel void k(int n) {
  constant int assigned = n = 1;
  constant int before = ++n;
  constant int after = 1 + n--;
  constant int last = n++;
}
