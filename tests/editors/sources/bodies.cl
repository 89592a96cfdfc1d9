struct Body {
  char fixed;
  double mass;
  float heat;
};

kernel void integrate(global float *out, char wrap, struct Body item, int n) {}
