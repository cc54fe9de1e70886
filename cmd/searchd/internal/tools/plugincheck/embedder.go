package plugincheck

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"searchd/core"
	"searchd/internal/limits"
)

// sameDirection is the least cosine between two vectors of one text. It allows for a remote
// model, whose last bits vary with its batch.
const sameDirection = 0.999

// head is the valid UTF-8 among the first bytes of the sample's text.
func (s Sample) head(most int) string {
	return strings.ToValidUTF8(s.Text[:min(len(s.Text), most)], "")
}

// sampleHeads is as much of the samples as a model is tried on.
func (c *checker) sampleHeads() (texts []string) {
	for _, s := range c.Samples[:min(len(c.Samples), 16)] {
		texts = append(texts, s.head(1000))
	}
	return texts
}

func (c *checker) checkEmbedder() {
	texts := []string{"tea", prose, "A scope keeps the space of its first write.", "Wo ist der Bahnhof?"}
	texts = append(texts, c.sampleHeads()...)
	var model core.Model
	var first []core.Vector
	e, err := c.used.Embedder(c.Name)
	if err == nil {
		model, err = e.Describe(c.ctx)
	}
	if err == nil {
		first, err = c.embedAll(e, texts)
	}
	if !c.reportResult("conformance", fmt.Sprintf("%s: %d dimensions, a window of %d tokens", model.Space.Model, model.Space.Dimensions, model.Window), err) {
		return
	}
	c.reportResult("determinism", "a text's vector is the same in a batch, and alone in a new instance", c.embedAlone(texts, first))

	labels, samples := oddSamples(Sample{Text: prose})
	for i := 0; i < len(samples) && err == nil; i++ {
		// An embedder gets chunks, which are no longer than this.
		text := samples[i].head(limits.ChunkText)
		if _, err = c.embedAll(e, []string{text}); err != nil {
			err = fmt.Errorf("%s: %w", labels[i], err)
		}
	}
	c.reportResult("odd input", fmt.Sprintf("%d texts embedded and counted", len(samples)), err)

	batch := make([]string, 32)
	for i := range batch {
		batch[i] = fmt.Sprint(i, " ", prose, prose)
	}
	c.measure(func() error {
		_, err := e.Embed(c.ctx, core.Texts{Items: batch, Precision: model.Precision})
		return err
	}, func(seconds float64) string {
		return fmt.Sprintf("%.0f texts of %d bytes a second", float64(len(batch))/seconds, len(batch[0]))
	})
}

// embedAll uses every entry point, and returns the vectors of texts as documents.
func (c *checker) embedAll(e core.Embedder, texts []string) ([]core.Vector, error) {
	_, countErr := e.CountTokens(c.ctx, "", texts[0])
	_, queryErr := e.Embed(c.ctx, core.Texts{Items: texts[:1], Queries: true})
	vectors, err := e.Embed(c.ctx, core.Texts{Items: texts})
	return vectors, cmp.Or(countErr, queryErr, err)
}

func (c *checker) embedAlone(texts []string, first []core.Vector) error {
	e, err := c.fresh.Embedder(c.Name)
	if err != nil {
		return err
	}
	for i, text := range slices.Backward(texts) {
		again, err := e.Embed(c.ctx, core.Texts{Items: []string{text}})
		if err != nil {
			return err
		}
		if near := cosine(first[i], again[0]); !slices.Equal(first[i], again[0]) && near < sameDirection {
			return fmt.Errorf("%.30q has two vectors, with a cosine of %.4f; a result must not depend on other texts or earlier calls", text, near)
		}
	}
	return nil
}

func cosine(a, b core.Vector) float64 {
	var ab, aa, bb float64
	for i := range min(len(a), len(b)) {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	if ab == 0 {
		return 0
	}
	return ab / math.Sqrt(aa*bb)
}
