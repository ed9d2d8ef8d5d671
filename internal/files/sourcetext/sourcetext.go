// Package sourcetext decides which files may be shown as a kernel's source. A trace
// can name any path, and its reports are sent on to other people.
package sourcetext

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/attkit/attkit/record"
)

// extensions are those of the languages and intermediate forms that GPU code is compiled from.
var extensions = strings.Fields(`
	.c .cc .cp .cpp .cxx .c++ .cppm .ixx .h .hh .hpp .hxx .h++ .inc .inl .ipp .tcc .tpp .txx .def .i .ii
	.hip .hipi .cu .cuh .cl .clh .clcpp .ocl .sycl .s .asm .sp3 .amdgcn .gcn .isa
	.py .pyi .pyx .jl .mojo .rs .zig .d .chpl .fut .f .for .f77 .f90 .f95 .f03 .f08 .fpp .fypp .cuf
	.ll .mlir .ttir .ttgir .llir .glir .spvasm .glsl .hlsl .hlsli .wgsl .slang .metal .fx .fxh .usf .ush .shader .compute
	.comp .vert .frag .geom .tesc .tese .mesh .task .rgen .rint .rahit .rchit .rmiss .rcall`)

// privateFolders hold credentials and settings. Other hidden folders, such as .cache,
// .triton and .venv, are where generated and installed kernels live.
var privateFolders = strings.Fields(`.ssh .gnupg .aws .azure .kube .docker .config .git .jupyter .password-store .pki .mozilla`)

var (
	secretName = regexp.MustCompile(`(^|[^a-z])(secrets?|credentials?|passwords?|passwd|api_?keys?)([^a-z]|$)`)
	privateKey = regexp.MustCompile(`BEGIN [A-Z0-9 ]*PRIVATE KEY`)
	// codeLine is how C++'s own headers, scripts and run-time compilers' inputs show, which have no extension.
	codeLine = regexp.MustCompile(`(?m)^[ \t]*(#[ \t]*(include[ \t]*[<"]|pragma (once|GCC|clang|unroll))|#(define|ifndef) \w|(extern "C" )?__(global__|kernel) |` +
		`template ?<|@\w+\.(jit|kernel)\b|def \w+\(|\.amdgcn_target )`)
)

// Plausible reports whether a file may be source, given the path that the trace
// recorded, the path with no links at which it was found, and its text.
func Plausible(recorded, real, text string) bool {
	if isPrivate(recorded) || isPrivate(real) || privateKey.MatchString(text) || strings.HasPrefix(text, "PuTTY-User-Key-File") {
		return false
	}
	// A link's name says nothing of its target, so only the real name counts.
	extension := path.Ext(slashed(real))
	return slices.Contains(extensions, extension) || extension == "" && codeLine.MatchString(text)
}

func slashed(file string) string {
	return path.Clean(strings.ToLower(strings.ReplaceAll(file, `\`, "/")))
}

func isPrivate(file string) bool {
	folder, name := path.Split(slashed(file))
	return strings.HasPrefix(name, ".") || secretName.MatchString(name) ||
		slices.ContainsFunc(strings.Split(folder, "/"), func(part string) bool { return slices.Contains(privateFolders, part) })
}

// Notes names each file that some output took from outside the inputs, and each
// that it left out. The lists may have repeats.
func Notes(outside, withheld []string) (notes []record.Diagnostic) {
	add := func(severity record.Severity, kind record.DiagnosticKind, text string, paths []string) {
		if paths = slices.Compact(slices.Sorted(slices.Values(paths))); len(paths) > 0 {
			notes = append(notes, record.Diagnostic{
				Severity: severity, Kind: kind, Count: int64(len(paths)), Message: fmt.Sprintf("%s: %s", text, strings.Join(paths, ", ")),
			})
		}
	}
	add(record.Note, record.OutsideSource, "it holds source text from outside the inputs and --source-dir, so look before you share it", outside)
	add(record.Warning, record.WithheldSource, "the trace names files as its source that do not look like source, and their text was left out", withheld)
	return notes
}
