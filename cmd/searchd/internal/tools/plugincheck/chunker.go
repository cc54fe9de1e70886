package plugincheck

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"searchd/core"
	"searchd/host"
)

// A cut is what a chunker made of one sample.
type cut struct {
	label  string
	sample Sample
	out    core.Chunked
	err    error
	// declined says that err is the chunker's own answer, and no crash.
	declined bool
}

func (c *checker) cut(h *host.Host, label string, s Sample) cut {
	result := cut{label: label, sample: s}
	chunker, err := h.Chunker(c.Name, s.MediaType)
	if result.err = err; err != nil {
		return result
	}
	before := h.Usage(c.Name).Declined
	result.out, result.err = chunker.Chunk(c.ctx, core.Document{
		Source: s.Name, MediaType: s.MediaType, Text: s.Text, MaxTokens: core.DefaultMaxTokens, CountTokens: core.EstimateTokens,
	})
	result.declined = h.Usage(c.Name).Declined > before
	return result
}

// fault returns the cut's error, or else what an upsert would have against it.
func (k cut) fault() error {
	err := k.err
	if err == nil {
		err = k.out.Check()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", k.label, err)
	}
	return nil
}

func (c *checker) chunker() {
	samples := c.Samples
	if len(samples) == 0 {
		samples = []Sample{usual}
	}
	var cuts []cut
	for _, s := range samples {
		k := c.cut(c.used, s.Name, s)
		err := k.fault()
		if k.declined && len(c.Samples) == 0 {
			err = fmt.Errorf("%w; name a file that it accepts after the module", err)
		}
		if err != nil {
			c.judge("conformance", "", err)
			return
		}
		cuts = append(cuts, k)
	}
	if !slices.ContainsFunc(cuts, func(k cut) bool { return slices.ContainsFunc(k.out.Sections, hasChunks) }) {
		c.report(Finding{"conformance", Warn, "it made no chunk, so nothing would be found"})
	} else {
		c.judge("conformance", "it loads, and its output is a valid upsert", nil)
	}
	cuts = append(cuts, c.cutOdd(samples[0])...)
	c.judge("determinism", "the same output again, and from a new instance in reverse order", c.repeat(cuts))
	c.checkRoom(cuts)

	size := 0
	for _, s := range samples {
		size += len(s.Text)
	}
	c.measure(func() error {
		for _, s := range samples {
			if k := c.cut(c.used, s.Name, s); k.err != nil {
				return k.err
			}
		}
		return nil
	}, func(seconds float64) string {
		return fmt.Sprintf("%.1f MB/s on one core, %.0f µs a document", float64(size)/1e6/seconds, seconds*1e6/float64(len(samples)))
	})
}

func hasChunks(s core.Section) bool { return len(s.Chunks) > 0 }

// cutOdd stops at a third failure, since each may take a whole timeout.
func (c *checker) cutOdd(like Sample) (cuts []cut) {
	labels, samples := odd(like)
	failed, declined := 0, 0
	for i := 0; i < len(samples) && failed < 3; i++ {
		k := c.cut(c.used, labels[i], samples[i])
		if k.declined {
			declined++
		} else if err := k.fault(); err != nil {
			c.judge("odd input", "", err)
			failed++
			continue
		}
		cuts = append(cuts, k)
	}
	if failed == 0 {
		c.judge("odd input", fmt.Sprintf("%d texts cut, and %d declined with an error of its own", len(cuts)-declined, declined), nil)
	}
	return cuts
}

func (c *checker) repeat(cuts []cut) error {
	for _, h := range []*host.Host{c.used, c.fresh} {
		for _, k := range slices.Backward(cuts) {
			again := c.cut(h, k.label, k.sample)
			if (again.err == nil) != (k.err == nil) || !reflect.DeepEqual(again.out, k.out) {
				return fmt.Errorf("%s: a second call gave other output; look for state kept between calls, and for the order of a map", k.label)
			}
		}
	}
	return nil
}

// checkRoom allows a chunk half the room however long its headings are, as the SDKs do.
func (c *checker) checkRoom(cuts []cut) {
	const room = core.DefaultMaxTokens
	for _, k := range cuts {
		for _, s := range k.out.Sections {
			header, _ := core.EstimateTokens(k.out.Title + " " + strings.Join(s.Context, " ") + " " + s.Heading)
			for _, chunk := range s.Chunks {
				if n, _ := core.EstimateTokens(chunk.Text); n > max(room-header, room/2+1) {
					c.report(Finding{"chunk size", Warn, fmt.Sprintf(
						"%s: a chunk and its headings have %d tokens, and a model would read only max_tokens, %d", k.label, n+header, room)})
					return
				}
			}
		}
	}
	c.judge("chunk size", "every chunk fits max_tokens", nil)
}
