package sourcetext_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/attkit/attkit/internal/files/sourcetext"
)

func TestKernelsArePlausible(t *testing.T) {
	for path, text := range map[string]string{
		"/home/u/.cache/torchinductor/ab/cab3.py":                              "x = 1",
		"/home/u/.triton/cache/F00/matmul.ttgir":                               "module {}",
		"/work/.venv/lib/python3.12/site-packages/triton/language/standard.py": "x = 1",
		"/home/u/.local/lib/python3.12/site-packages/aiter/ops/sort_by_key.py": "x = 1",
		"/opt/rocm/include/hip/amd_detail/amd_hip_runtime.h":                   "",
		"/usr/include/c++/12/array":                                            "// <array>\n#ifndef _GLIBCXX_ARRAY\n",
		"/home/u/.cache/huggingface/blobs/0a1b":                                "import triton\n@triton.jit\n",
		"/tmp/comgr-1/input/CompileSource":                                     `extern "C" __global__ void k() {}`,
		`C:\Shaders\Blur.HLSL`:                                                 "",
		"../../gemm.S":                                                         "",
	} {
		assert.True(t, sourcetext.Plausible(path, path, text), path)
	}
}

func TestSecretsAreNot(t *testing.T) {
	const key = "-----BEGIN OPENSSH PRIVATE KEY-----\nmade up\n"
	for path, text := range map[string]string{
		"/home/u/.ssh/id_rsa": "", "/home/u/.SSH/x.py": "", `C:\Users\u\.aws\x.c`: "", "/home/u/.bashrc": "#include <x>", "/home/u/.hidden.py": "",
		"/etc/passwd": "root:x:0:0", "/etc/shadow": "root:*:1", "/etc/sudoers": "#includedir /etc/sudoers.d", "/home/u/.cache/huggingface/token": "made-up",
		"/srv/tls.pem": "", "/srv/prod.env": "", "/srv/config.json": "{}", "/srv/notes.txt": "", "/srv/secrets.py": "", "/srv/aws_credentials.py": "",
		"/srv/renamed_key.hip": key, "/srv/putty.c": "PuTTY-User-Key-File-3: made up",
	} {
		assert.False(t, sourcetext.Plausible(path, path, text), path)
		assert.False(t, sourcetext.Plausible("kernel.py", path, text), "a link to %s", path)
	}
	assert.False(t, sourcetext.Plausible("/home/u/.ssh/x.py", "/viewer/source_0_x.py", ""), "a copy")
}
