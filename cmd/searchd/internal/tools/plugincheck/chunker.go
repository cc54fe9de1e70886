package plugincheck

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"searchd/core"
	"searchd/host"
)

// A chunking is what a chunker made of one sample.
type chunking struct {
	label  string
	sample Sample
	out    core.Chunked
	err    error
	// declined says that err is the chunker's own answer, and not a crash.
	declined bool
}

func (c *checker) chunk(h *host.Host, label string, s Sample) chunking {
	result := chunking{label: label, sample: s}
	chunker, err := h.Chunker(c.Name, s.MediaType)
	if err != nil {
		result.err = err
		return result
	}
	before := h.Usage(c.Name).Declined
	result.out, result.err = chunker.Chunk(c.ctx, core.Document{
		Source: s.Name, MediaType: s.MediaType, Text: s.Text, MaxTokens: core.DefaultMaxTokens, CountTokens: core.EstimateTokens,
	})
	result.declined = h.Usage(c.Name).Declined > before || errors.Is(result.err, host.ErrDeclined)
	return result
}

// failure returns the chunker's error, or else why an upsert would refuse its output.
func (result chunking) failure() error {
	err := result.err
	if err == nil {
		err = result.out.Check()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", result.label, err)
	}
	return nil
}

func (c *checker) checkChunker() {
	samples := c.Samples
	if len(samples) == 0 {
		samples = []Sample{defaultSample}
	}
	var chunkings []chunking
	for _, s := range samples {
		result := c.chunk(c.used, s.Name, s)
		err := result.failure()
		if result.declined && len(c.Samples) == 0 {
			err = fmt.Errorf("%w; name a file that it accepts after the module", err)
		}
		if err != nil {
			c.reportResult("conformance", "", err)
			return
		}
		chunkings = append(chunkings, result)
	}
	if !slices.ContainsFunc(chunkings, func(result chunking) bool { return slices.ContainsFunc(result.out.Sections, hasChunks) }) {
		c.report(Finding{"conformance", Warn, "it made no chunk, so nothing would be found"})
	} else {
		c.reportResult("conformance", "it loads, and its output is a valid upsert", nil)
	}
	chunkings = append(chunkings, c.chunkOddSamples(samples[0])...)
	c.reportResult("determinism", "the same output again, and from a new instance in reverse order", c.repeat(chunkings))
	c.checkChunkSizes(chunkings)

	size := 0
	for _, s := range samples {
		size += len(s.Text)
	}
	c.measure(func() error {
		for _, s := range samples {
			if result := c.chunk(c.used, s.Name, s); result.err != nil {
				return result.err
			}
		}
		return nil
	}, func(seconds float64) string {
		return fmt.Sprintf("%.1f MB/s on one core, %.0f µs a document", float64(size)/1e6/seconds, seconds*1e6/float64(len(samples)))
	})
}

func hasChunks(s core.Section) bool { return len(s.Chunks) > 0 }

// chunkOddSamples tries the odd samples. It stops at a third failure, since each may take
// a timeout.
func (c *checker) chunkOddSamples(like Sample) (chunkings []chunking) {
	labels, samples := oddSamples(like)
	failed, declined := 0, 0
	for i := 0; i < len(samples) && failed < 3; i++ {
		result := c.chunk(c.used, labels[i], samples[i])
		if result.declined {
			declined++
		} else if err := result.failure(); err != nil {
			c.reportResult("odd input", "", err)
			failed++
			continue
		}
		chunkings = append(chunkings, result)
	}
	if failed == 0 {
		c.reportResult("odd input", fmt.Sprintf("%d texts cut, and %d declined with an error of its own", len(chunkings)-declined, declined), nil)
	}
	return chunkings
}

// repeat chunks every sample again, and fails if the output differs.
func (c *checker) repeat(chunkings []chunking) error {
	for _, h := range []*host.Host{c.used, c.fresh} {
		for _, result := range slices.Backward(chunkings) {
			again := c.chunk(h, result.label, result.sample)
			if (again.err == nil) != (result.err == nil) || !reflect.DeepEqual(again.out, result.out) {
				return fmt.Errorf("%s: a second call gave other output; look for state kept between calls, and for the order of a map", result.label)
			}
		}
	}
	return nil
}

// checkChunkSizes warns of a chunk that is over max_tokens with its headings. Like the SDKs, it
// allows a chunk half of max_tokens however long they are.
func (c *checker) checkChunkSizes(chunkings []chunking) {
	const maxTokens = core.DefaultMaxTokens
	for _, result := range chunkings {
		for _, s := range result.out.Sections {
			header, _ := core.EstimateTokens(result.out.Title + " " + strings.Join(s.Context, " ") + " " + s.Heading)
			for _, chunk := range s.Chunks {
				if n, _ := core.EstimateTokens(chunk.Text); n > max(maxTokens-header, maxTokens/2+1) {
					c.report(Finding{"chunk size", Warn, fmt.Sprintf(
						"%s: a chunk and its headings have %d tokens, and a model would read only max_tokens, %d", result.label, n+header, maxTokens)})
					return
				}
			}
		}
	}
	c.reportResult("chunk size", "every chunk fits max_tokens", nil)
}
