//go:build !amd64 || purego

package stitch

var followLinksAssembly = followLinks
