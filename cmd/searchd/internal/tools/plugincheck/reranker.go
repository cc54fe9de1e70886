package plugincheck

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"searchd/core"
	"searchd/host"
	"searchd/internal/limits"
)

const question = "How long does the kettle take to boil?"

func (c *checker) checkReranker() {
	texts := []string{"Wo ist der Bahnhof?", prose, "A scope keeps the space of its first write."}
	texts = append(texts, c.sampleHeads()...)
	first, err := c.rerank(c.used, question, texts...)
	if !c.reportResult("conformance", fmt.Sprintf("a score for each of %d texts", len(texts)), err) {
		return
	}
	c.reportResult("determinism", "a text's score is the same in a batch, and alone in a new instance", c.rerankAlone(texts, first))
	if first[1] <= max(first[0], first[2]) {
		c.report(Finding{"order", Warn, "a text that answers the query did not score above two that do not; higher must be better"})
	}

	labels, samples := oddSamples(Sample{Text: prose})
	for i := 0; i < len(samples) && err == nil; i++ {
		if _, err = c.rerank(c.used, "tea "+samples[i].head(100), samples[i].head(limits.ChunkText)); err != nil {
			err = fmt.Errorf("%s: %w", labels[i], err)
		}
	}
	c.reportResult("odd input", fmt.Sprintf("%d texts scored", len(samples)), err)

	batch := slices.Repeat([]string{strings.Repeat(prose, 8)}, 30)
	c.measure(func() error {
		_, err := c.rerank(c.used, question, batch...)
		return err
	}, func(seconds float64) string {
		return fmt.Sprintf("%d texts of %d bytes in %.1f ms", len(batch), len(batch[0]), 1e3*seconds)
	})
}

func (c *checker) rerank(h *host.Host, query string, texts ...string) ([]float32, error) {
	r, err := h.Reranker(c.Name)
	if err != nil {
		return nil, err
	}
	return r.Rerank(c.ctx, core.Candidates{Query: query, Texts: texts})
}

// rerankAlone allows for a remote model, whose last bits vary with its batch.
func (c *checker) rerankAlone(texts []string, first []float32) error {
	allowed := 0.01 * float64(slices.Max(first)-slices.Min(first))
	for i, text := range slices.Backward(texts) {
		again, err := c.rerank(c.fresh, question, text)
		if err != nil {
			return err
		}
		if math.Abs(float64(again[0]-first[i])) > allowed {
			return fmt.Errorf("%.30q scores %g and then %g; a result must not depend on other texts or earlier calls", text, first[i], again[0])
		}
	}
	return nil
}
