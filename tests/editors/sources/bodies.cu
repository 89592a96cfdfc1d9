struct Body {
  bool fixed;
  double mass;
  float drag;
};

__global__ void integrate(float *out, bool wrap, Body item, int n) {}
