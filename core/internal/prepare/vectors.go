package prepare

import (
	"crypto/sha256"
	"slices"

	"searchd/core/internal/segment"
)

// An embedder gets this many texts at a time: enough to fill every core, and
// few enough that a large batch is not held in memory twice.
const textsPerCall = 2048

// A Gap is a chunk that came without a vector.
type Gap struct {
	*segment.Chunk
	title   string
	section *segment.Section
}

// appendText appends what is embedded for the chunk: its title, context,
// heading and text, a line each. A heading that only repeats the title is left
// out.
func (g Gap) appendText(dst []byte) []byte {
	if g.title != "" {
		dst = append(append(dst, g.title...), '\n')
	}
	heading := func(line string) {
		if line != "" && line != g.title {
			dst = append(append(dst, line...), '\n')
		}
	}
	for _, line := range g.section.Context {
		heading(line)
	}
	heading(g.section.Heading)
	return append(dst, g.Text...)
}

// Gaps derives the hash of each chunk for which given is false, from all that
// is embedded for it, and returns the chunks that lack a vector.
func Gaps(source *segment.Source, given func(section, chunk int) bool) []Gap {
	var gaps []Gap
	var text []byte
	for i := range source.Sections {
		section := &source.Sections[i]
		for j := range section.Chunks {
			g := Gap{&section.Chunks[j], source.Title, section}
			if !given(i, j) {
				text = g.appendText(text[:0])
				g.Hash = sha256.Sum256(text)
			}
			if g.Vector == nil {
				gaps = append(gaps, g)
			}
		}
	}
	return gaps
}

// Borrow gives each gap a copy of the vector that find has for its hash, and
// returns those for which it has none.
func Borrow(gaps []Gap, find func(segment.Hash) []float32) (missing []Gap) {
	for _, g := range gaps {
		if g.Vector = slices.Clone(find(g.Hash)); g.Vector == nil {
			missing = append(missing, g)
		}
	}
	return missing
}

// Embed fills the gaps, embedding each distinct hash once. embed returns one
// vector for each text.
func Embed(gaps []Gap, embed func(texts []string) ([][]float32, error)) error {
	vectors := make(map[segment.Hash][]float32, len(gaps))
	var distinct []Gap
	for _, g := range gaps {
		if _, seen := vectors[g.Hash]; !seen {
			vectors[g.Hash], distinct = nil, append(distinct, g)
		}
	}
	var text []byte
	for call := range slices.Chunk(distinct, textsPerCall) {
		texts := make([]string, len(call))
		for i, g := range call {
			text = g.appendText(text[:0])
			texts[i] = string(text)
		}
		made, err := embed(texts)
		if err != nil {
			return err
		}
		for i, g := range call {
			vectors[g.Hash] = made[i]
		}
	}
	for _, g := range gaps {
		g.Vector = vectors[g.Hash]
	}
	return nil
}
