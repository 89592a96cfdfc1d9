/** A project without GPU code should neither start the server nor be asked to install it. */

import { basename, extname } from "node:path";
import * as vscode from "vscode";
import { SETTINGS_FILE } from "./settings";
import { isSource, SOURCE_PATTERN } from "./sources";

const GPU_SUFFIXES = [".hip", ".cu", ".cuh", ".cl", ".clcpp", ".clh", ".ocl", ".opencl"];
const IN_PYTHON =
  /cupy|pycuda|opencl|cuda\.core|__global__|__kernel|kernel void|get_function|RawKernel|RawModule|abi-lsp mirror/i;
const IN_OTHERS = new RegExp(
  [
    "(?<![a-z])(?:[Cc]uda|CUDA)|[Oo]pen[Cc][Ll]|OPENCL|[Kk]okkos|RAJA|[Ss]pirv|SPIRV",
    "nvptx|nvcc|nvrtc|amdgcn|amdgpu|rocm|hipcc|hiprtc|dcompute|mdcompute|gpuintrin|offload-arch",
    "__(?:global|device|kernel|gpu_kernel)|device_kernel|\\w\\s*<<<|\\bkernel\\s+void\\b|@compute|@kernel",
    "(?:gpu|ptx)-kernel|#\\[kernel|\\b(?:hip|cl|cu)[A-Z][a-z]|\\b(?:hip|CL|thrust|cub)/|\\bHIP\\b",
    "\\b(?:ocl|cust|cl3|cl)::|rustacuda|launch_builder|kernel_builder|abi-lsp mirror",
  ].join("|"),
);
const BUILD_FILES =
  "**/{compile_commands.json,compile_flags.txt,CMakeLists.txt,Makefile,Cargo.toml,config.toml,dub.json,dub.sdl}";
const IGNORED = "**/{.git,node_modules,.venv,site-packages,target}/**";
const MAX_FILES = 200;
const MAX_BYTES = 8 << 20;

let inWorkspace: Promise<boolean> | undefined;

export async function isWorthAServer(document: vscode.TextDocument): Promise<boolean> {
  if (!isSource(document)) {
    return document.uri.scheme === "file" && basename(document.fileName) === SETTINGS_FILE;
  }
  // A header of structs, or a source that only its build makes GPU code, shows no sign itself.
  const isPython = extname(document.fileName) === ".py";
  return hasSign(document.fileName, document.getText()) || (!isPython && (inWorkspace ??= search()));
}

function hasSign(name: string, text: string): boolean {
  const suffix = extname(name);
  return GPU_SUFFIXES.includes(suffix) || (suffix === ".py" ? IN_PYTHON : IN_OTHERS).test(text);
}

async function search(): Promise<boolean> {
  const { findFiles, fs } = vscode.workspace;
  const telling = `**/{${[SETTINGS_FILE, ...GPU_SUFFIXES.map((suffix) => `*${suffix}`)].join(",")}}`;
  if ((await findFiles(telling, IGNORED, 1)).length) {
    return true;
  }
  for (const pattern of [BUILD_FILES, SOURCE_PATTERN]) {
    for (const uri of await findFiles(pattern, IGNORED, MAX_FILES)) {
      try {
        const isSmall = (await fs.stat(uri)).size <= MAX_BYTES;
        if (isSmall && hasSign(uri.path, new TextDecoder().decode(await fs.readFile(uri)))) {
          return true;
        }
      } catch {
        // What cannot be read shows no sign.
      }
    }
  }
  return false;
}
