struct Body {
  char fixed;
  double mass;
  float drag;
};

kernel void integrate(global float *out, char wrap, struct Body item, int n) {}
