typedef struct {
  float3 origin;
  float3 direction;
  float length;
} Ray;

typedef struct {
  float cells[16];
} Matrix;

float along(Ray ray, Matrix view) { return ray.direction.x * view.cells[0] * ray.length; }

kernel void trace(global float *depth, local float *tile, Ray ray, constant Matrix *view) {
  tile[get_local_id(0)] = along(ray, *view);
  depth[get_global_id(0)] = tile[get_local_id(0)];
}
