package analysis

import (
	"testing"

	"searchd/core/internal/testtext"
)

func BenchmarkAppend(b *testing.B) {
	for _, c := range []struct {
		name, corpus  string
		perVocabulary int
	}{
		{"abstracts", "scifact", 10_000},
		{"one abstract a vocabulary", "scifact", 1},
		{"encyclopaedia", "xquad-en", 10_000},
		{"chinese", "xquad-zh", 10_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			a, texts := analyser(b, "english"), testtext.Corpus(b, c.corpus)
			var dst []Occurrence
			var v *Vocabulary
			for b.Loop() {
				size := 0
				for i, text := range texts {
					if i%c.perVocabulary == 0 {
						v = a.NewVocabulary(0)
					}
					dst = v.Append(dst[:0], text)
					size += len(text)
				}
				b.SetBytes(int64(size))
			}
		})
	}
}

func BenchmarkWordsOfAFiveWordQuery(b *testing.B) {
	a := analyser(b, "english")
	var dst []Word
	for b.Loop() {
		dst = a.Words(dst[:0], "How are memory barriers ordered?")
	}
}
