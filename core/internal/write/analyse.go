package write

import (
	"runtime"
	"sync"

	"searchd/core/internal/analysis"
	"searchd/core/internal/segment"
)

// Less text than this is not worth a goroutine of its own.
const minShare = 64 << 10

// analyse cuts the text that will be stored into terms.
func (b *batch) analyse() error {
	if err := b.reserveMemory(); err != nil {
		return err
	}
	todo := b.opsThat((*Op).lacksTerms)
	if len(todo) == 0 {
		return nil
	}
	sources := make([]*segment.Source, len(todo))
	for i, o := range todo {
		sources[i] = o.chunked
	}
	analysed, err := analyseSources(b.target.pins.Language, sources)
	if err != nil {
		return err
	}
	if b.key != nil {
		b.key.Conceal(analysed)
	}
	for i, o := range todo {
		o.analysed = analysed[i]
	}
	return nil
}

func (o *Op) lacksTerms() bool { return o.needsTerms && o.analysed == nil }

// analyseSources is segment.Analyse, shared among the cores when there is much text.
func analyseSources(language string, sources []*segment.Source) ([]*segment.Analysed, error) {
	analyser, err := analysis.New(language)
	if err != nil {
		return nil, err
	}
	total := 0
	for _, source := range sources {
		total += Weight(source)
	}
	share := max(minShare, total/runtime.GOMAXPROCS(0)+1)

	analysed := make([]*segment.Analysed, len(sources))
	var workers sync.WaitGroup
	from, weight := 0, 0
	for i, source := range sources {
		weight += Weight(source)
		if weight >= share && i+1 < len(sources) {
			in, out := sources[from:i+1], analysed[from:]
			workers.Go(func() { copy(out, segment.Analyse(analyser, in)) })
			from, weight = i+1, 0
		}
	}
	if from < len(sources) {
		copy(analysed[from:], segment.Analyse(analyser, sources[from:]))
	}
	workers.Wait()
	return analysed, nil
}
