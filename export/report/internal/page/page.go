// Package page writes the report's HTML file: the page's own code, from web/,
// and named parts of data that the page unpacks as it needs them.
package page

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/goccy/go-json"
	"github.com/klauspost/compress/zlib"
)

//go:embed web/*.js web/*.css
var embedded embed.FS

const compressionLevel = 5

// A Page is a report under construction.
type Page struct {
	parts [][]byte
}

// Add adds the result of [Compress], and returns the number by which the page loads it.
func (p *Page) Add(compressed []byte) int {
	p.parts = append(p.parts, compressed)
	return len(p.parts) - 1
}

// Compress joins and compresses some pieces, each with codes of its own.
func Compress(pieces ...[]byte) []byte {
	// Writing to memory cannot fail.
	var out bytes.Buffer
	w, _ := zlib.NewWriterLevel(&out, compressionLevel)
	for _, piece := range pieces {
		_, _ = w.Write(piece)
		_ = w.Flush()
	}
	_ = w.Close()
	return out.Bytes()
}

// AddJSON adds a value as JSON and returns its number. Unless room is nil, the
// part's size is taken from it, and a part that does not fit has no number.
func (p *Page) AddJSON(value any, room *int64) (part *int, err error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("encoding the report: %w", err)
	}
	return p.addIfRoom(Compress(text), room), nil
}

// AddJSONWithList is [Page.AddJSON] for an object that has members, and gives it one more: a
// long list. That is compressed a few entries at a time, so its text is never held whole.
func AddJSONWithList[T any](p *Page, object any, key string, list []T, room *int64) (part *int, err error) {
	var out bytes.Buffer
	w, _ := zlib.NewWriterLevel(&out, compressionLevel) // writing to memory cannot fail
	// write leaves out the brackets around a value.
	write := func(before string, value any) {
		if text, failure := json.Marshal(value); failure == nil {
			fmt.Fprintf(w, "%s%s", before, text[1:len(text)-1])
		} else {
			err = fmt.Errorf("encoding the report: %w", failure)
		}
	}
	fmt.Fprintf(w, "{%q:[", key)
	comma := ""
	for entries := range slices.Chunk(list, 256) {
		write(comma, entries)
		comma = ","
	}
	if write("],", object); err != nil {
		return nil, err
	}
	fmt.Fprint(w, "}")
	_ = w.Close()
	return p.addIfRoom(out.Bytes(), room), nil
}

func (p *Page) addIfRoom(compressed []byte, room *int64) (part *int) {
	if room == nil {
		return new(p.Add(compressed))
	}
	if size := int64(len(compressed)); size <= *room {
		*room -= size
		part = new(p.Add(compressed))
	}
	return part
}

// Capacity returns how many compressed bytes fit in the given bytes of a page.
func Capacity(pageBytes int64) int64 { return pageBytes / 4 * 3 }

// The policy lets nothing run or load but the page's own script and style. The script is
// last and removes the first paragraph, which is thus what a file that was cut short shows.
const head = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src '%s'; style-src '%s'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>%s</title>
</head>
<body>
<p id="opening">If the report does not appear, this file was cut short: copy it again, or write it again with attdecode report.</p>
<noscript>This report needs JavaScript. It uses no network.</noscript>
<style>%s</style>
`

// Write writes the page. The part that was added last is the one it starts from.
func (p *Page) Write(w io.Writer, title string) error {
	web, err := fs.Sub(embedded, "web")
	if err != nil {
		return err
	}
	script, err := joinModules(web, "main.js")
	if err != nil {
		return err
	}
	style, err := joinStyles(web)
	if err != nil {
		return err
	}
	// A write error stays in out until Flush.
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, head, digest(script), digest(style), html.EscapeString(title), style)
	for _, part := range p.parts {
		fmt.Fprintf(out, "<script type=\"application/octet-stream\">%s</script>\n", base64.StdEncoding.EncodeToString(part))
	}
	fmt.Fprintf(out, "<script type=\"module\">%s</script>\n</body>\n</html>\n", script)
	return out.Flush()
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// readText drops the carriage returns of a Windows checkout, as a browser does before it checks a digest.
func readText(web fs.FS, name string) (string, error) {
	text, err := fs.ReadFile(web, name)
	return strings.ReplaceAll(string(text), "\r", ""), err
}

func joinStyles(web fs.FS) (string, error) {
	names, err := fs.Glob(web, "*.css")
	texts := make([]string, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		texts[i], err = readText(web, names[i])
	}
	return strings.Join(texts, "\n"), err
}
