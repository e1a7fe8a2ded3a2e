// std: CL1.2 CL2.0
typedef sampler_t mode;
typedef write_only image2d_t canvas;
typedef read_write image2d_t both_ways;
typedef event_t pending;
constant mode nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
mode loose = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
static const sampler_t narrow = (short)18;
const sampler_t unsigned_value = 18u;
void read(image2d_t picture, sampler_t s);
void same(write_only canvas c);
void repeated(read_only read_only image2d_t i);
void spelled(__read_write image3d_t i, __read_only float *p);
struct holder { pending events[2]; canvas c; };
kernel void use(canvas c, read_only image3d_t volume, pending p, global float *g, local float *l, int n) {
  read(c, nearest);
  read(volume, nearest);
  read(g, nearest);
  sampler_t a = get_global_id(0);
  sampler_t b = g;
  int number = nearest;
  local pending shared;
  event_t e = async_work_group_copy(l, g, 4, 0);
  pending f = e;
  sampler_t h = e;
  event_t i = (event_t)n;
  event_t j = 1 - 1;
  n = !nearest;
  n = nearest | 1;
}
