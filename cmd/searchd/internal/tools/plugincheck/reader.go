package plugincheck

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"math/rand/v2"
	"slices"
	"strings"

	"searchd/core"
	"searchd/host"
)

// A reading is what a reader made of one sample. It is the host.Output.
type reading struct {
	label  string
	sample Sample
	// sum covers all of the output.
	sum hash.Hash
	ids map[string]bool
	err error
	// refused says that err is the reader's own answer, and not a crash.
	refused bool
}

func (r *reading) Document(d host.Document) error {
	if r.ids[d.ID] {
		return fmt.Errorf("two documents have the id %q", d.ID)
	}
	r.ids[d.ID] = true
	fmt.Fprintf(r.sum, "%#v", d)
	return core.Chunked{Title: d.Title, At: d.At, Fields: d.Fields}.Check()
}

func (r *reading) Attachment(a host.Attachment) error {
	fmt.Fprintf(r.sum, "%q%q%x", a.DocumentID, a.Name, sha256.Sum256(a.Content))
	return nil
}

func (r *reading) Note(line string) { fmt.Fprintln(r.sum, line) }

func (c *checker) read(h *host.Host, label string, s Sample) *reading {
	r := &reading{label: label, sample: s, sum: sha256.New(), ids: map[string]bool{}}
	before := h.Usage(c.Name).Declined
	reader, err := h.Reader(c.Name)
	if err == nil {
		content := io.NewSectionReader(strings.NewReader(s.Text), 0, int64(len(s.Text)))
		err = reader.Read(c.ctx, host.File{Source: s.Name, MediaType: s.MediaType, Content: content}, r)
	}
	if err != nil {
		r.err = fmt.Errorf("%s: %w", label, err)
	}
	r.refused = h.Usage(c.Name).Declined > before || errors.Is(err, host.ErrDeclined)
	return r
}

func (c *checker) checkReader() {
	readings, documents, size := []*reading{}, 0, 0
	for _, s := range c.Samples {
		r := c.read(c.used, s.Name, s)
		if r.err != nil {
			c.reportResult("conformance", "", r.err)
			return
		}
		readings, documents, size = append(readings, r), documents+len(r.ids), size+len(s.Text)
	}
	like := defaultSample
	switch {
	case len(c.Samples) == 0:
		c.report(Finding{"conformance", Warn, "it was given no file of its format; name one after the module"})
	case documents == 0:
		c.report(Finding{"conformance", Warn, "it found no document, so a file would be found by its name alone"})
		like = c.Samples[0]
	default:
		c.reportResult("conformance", fmt.Sprintf("it loads, and its documents are valid: %d of them", documents), nil)
		like = c.Samples[0]
	}
	readings = append(readings, c.readOddFiles(like)...)
	c.reportResult("determinism", "the same output again, and from a new instance in reverse order", c.readAgain(readings))
	if size == 0 {
		return
	}
	c.measure(func() (err error) {
		for _, s := range c.Samples {
			err = cmp.Or(err, c.read(c.used, s.Name, s).err)
		}
		return err
	}, func(seconds float64) string {
		return fmt.Sprintf("%.1f MB/s on one core, %.0f µs a file", float64(size)/1e6/seconds, seconds*1e6/float64(len(c.Samples)))
	})
}

// readOddFiles damages a sample as disks and transfers do. A reader may refuse the result, but
// must not crash. It stops at a third failure, since each may take a timeout.
func (c *checker) readOddFiles(like Sample) (readings []*reading) {
	whole, random := like.Text, rand.NewChaCha8([32]byte{})
	noise := make([]byte, 64<<10)
	_, _ = random.Read(noise) // It never fails.
	overwritten := func(with string) string {
		at := len(whole) / 2
		return whole[:at] + with + whole[min(at+len(with), len(whole)):]
	}
	failed, refused := 0, 0
	for _, odd := range [][2]string{
		{"an empty file", ""},
		{"one byte", whole[:min(1, len(whole))]},
		{"the first 16 bytes", whole[:min(16, len(whole))]},
		{"a file cut in half", whole[:len(whole)/2]},
		{"a file without its last byte", whole[:max(len(whole)-1, 0)]},
		{"a file with zeros after it", whole + strings.Repeat("\x00", 4096)},
		{"zeros in the middle", overwritten(strings.Repeat("\x00", 16))},
		{"bytes of 0xFF in the middle", overwritten(strings.Repeat("\xff", 16))},
		{"its start, and then random bytes", whole[:min(32, len(whole))] + string(noise)},
		{"random bytes", string(noise)},
		{"prose", strings.Repeat(prose, 100)},
	} {
		r := c.read(c.used, odd[0], Sample{like.Name, like.MediaType, odd[1]})
		if r.refused {
			refused++
		} else if r.err != nil {
			c.reportResult("odd input", "", r.err)
			failed++
			if failed == 3 {
				break
			}
			continue
		}
		readings = append(readings, r)
	}
	if failed == 0 {
		c.reportResult("odd input", fmt.Sprintf("of %d damaged files, it declined or refused %d with an error of its own", len(readings), refused), nil)
	}
	return readings
}

func (c *checker) readAgain(readings []*reading) error {
	for _, h := range []*host.Host{c.used, c.fresh} {
		for _, r := range slices.Backward(readings) {
			again := c.read(h, r.label, r.sample)
			if (again.err == nil) != (r.err == nil) || !slices.Equal(again.sum.Sum(nil), r.sum.Sum(nil)) {
				return fmt.Errorf("%s: a second call gave other output; look for state kept between calls, and for the order of a map", r.label)
			}
		}
	}
	return nil
}
