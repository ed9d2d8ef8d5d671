//go:build !amd64 || purego

package exposure

var resolveShortAssembly = resolveShort
