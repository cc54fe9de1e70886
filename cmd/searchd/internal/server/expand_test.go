package server

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"searchd/internal/testkit/check"
)

func compressed(t testing.TB, coding, text string, options ...zstd.EOption) string {
	var packed bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&packed)
	if coding == "zstd" {
		var err error
		w, err = zstd.NewWriter(&packed, options...)
		check.NoError(t, err)
	}
	_, err := io.WriteString(w, text)
	check.NoError(t, err)
	check.NoError(t, w.Close())
	return packed.String()
}

// spaced is an empty search of a given size.
func spaced(size int) string { return "{}" + strings.Repeat(" ", size-2) }

func TestCompressedBodyIsWrittenAsItsContent(t *testing.T) {
	t.Parallel()
	s := &site{open: stores["dir"](t), cache: t.TempDir(), embedder: "none"}
	s.start(t)
	for _, coding := range []string{"gzip", "zstd"} {
		packed := compressed(t, coding, spell(words(coding, "r", "packed by "+coding)))
		s.do("POST", "/v1/s/upsert", packed, "Content-Encoding", coding).ok()
		unsized := io.MultiReader(strings.NewReader(compressed(t, coding, spell(object{"q": coding}))))
		s.do("POST", "/v1/s/search", unsized, "Content-Encoding", strings.ToUpper(coding)).finds(coding)
	}
}

func TestCompressedBodyIsLimitedByItsExpandedSize(t *testing.T) {
	t.Parallel()
	const most = 2 << 20
	c := listen(t, Options{Service: scripted{}, BodyMemory: bodyCopies * most})
	for _, coding := range []string{"gzip", "zstd"} {
		c.do("POST", "/v1/s/search", compressed(t, coding, spaced(most+1)), "Content-Encoding", coding).fails(413, "too_large", "expanded")
		c.do("POST", "/v1/s/search", compressed(t, coding, spaced(most)), "Content-Encoding", coding).ok()
	}
	// Frames may follow one another, so this stands for 10 GiB.
	bomb := strings.Repeat(compressed(t, "zstd", spaced(1<<20)), 10<<10)
	listen(t, Options{}).do("POST", "/v1/s/search", bomb, "Content-Encoding", "zstd").fails(413, "too_large", "64 MiB")
}

func TestDamagedCompressedBodyIsRefusedWhole(t *testing.T) {
	c := plain(t)
	for _, coding := range []string{"gzip", "zstd"} {
		packed := compressed(t, coding, spaced(100))
		for _, body := range []string{"{}", packed[:len(packed)-1], packed + "more"} {
			c.do("POST", "/v1/s/search", body, "Content-Encoding", coding).invalid("Content-Encoding")
		}
		c.do("POST", "/v1/s/search", packed, "Content-Encoding", coding).ok()
	}
	windowed := func(size int) reply {
		return c.do("POST", "/v1/s/search", compressed(t, "zstd", spaced(1<<20), zstd.WithWindowSize(size)), "Content-Encoding", "zstd")
	}
	windowed(maxWindow).ok()
	windowed(2*maxWindow).invalid("window", "8 MiB")
	c.dial().head("POST /v1/s/search", authorization, length(1<<20), "Content-Encoding: br").send(spaced(prefetched)).reply().invalid("gzip or zstd")
}

func TestGzippedFileCountsAtTheSizeOfItsText(t *testing.T) {
	t.Parallel()
	s := &site{open: stores["dir"](t), cache: t.TempDir(), embedder: "none"}
	s.start(t)
	c := listen(t, Options{Service: s.server.opts.Service, BodyMemory: bodyCopies * 10_000})
	c.do("PUT", "/v1/s/file?source=a.txt.gz", compressed(t, "gzip", strings.Repeat("tea ", 2600))).fails(413, "too_large", "write_memory")
	c.do("PUT", "/v1/s/file?source=a.txt.gz", compressed(t, "gzip", strings.Repeat("tea ", 2400))).ok()
}
