package api

import (
	"math/bits"
	"strconv"
	"strings"

	"searchd/plugins/sdk"
)

// shortestCut is the length in bytes below which a text cannot be to blame.
const shortestCut = 32

// PostFitting gives post all the texts in order, at most batchSize at a time, and recovers when
// Post is refused for their size. It splits a batch until a long text is alone, and only then
// cuts it, so that no result depends on the texts around it. The host keeps the size that
// fitted, for later calls and for other instances.
func PostFitting(c sdk.Call, texts []string, batchSize int, post func([]string) error) error {
	b := batcher{call: c, batchSize: batchSize, post: post}
	return b.postAll(texts)
}

type batcher struct {
	call      sdk.Call
	batchSize int
	post      func([]string) error
	// cuts counts the times that a text was shortened.
	cuts int
}

func (b *batcher) postAll(texts []string) error {
	for len(texts) > 0 {
		n := b.nextSize(texts)
		if err := b.postBatch(texts[:n]); err != nil {
			return err
		}
		texts = texts[n:]
	}
	return nil
}

// nextSize is how many of the texts are known to fit, and at least one.
func (b *batcher) nextSize(texts []string) int {
	n := min(len(texts), b.batchSize)
	if most, known := b.limit("texts"); known {
		n = min(n, most)
	}
	if room, known := b.limit("bytes"); known {
		for i, text := range texts[:n] {
			if room -= len(text); room < 0 {
				return max(i, 1)
			}
		}
	}
	return n
}

func (b *batcher) limit(unit string) (most int, known bool) {
	text, _ := b.call.Arg("batch_limit." + unit)
	most, err := strconv.Atoi(text)
	return most, err == nil
}

func (b *batcher) postBatch(texts []string) error {
	err := b.post(texts)
	refusal, ofSize := err.(sizeRefusal)
	switch {
	case !ofSize:
		return err
	case len(texts) > 1:
		return b.split(texts, refusal.blames)
	case refusal.blames == textLength && len(texts[0]) > shortestCut:
		b.cuts++
		return b.postBatch([]string{strings.ToValidUTF8(texts[0][:len(texts[0])*3/4], "")})
	}
	return refusal.final()
}

// split parts a batch at a power of two, as most limits are one.
func (b *batcher) split(texts []string, blames blame) error {
	at, cutsBefore := 1<<(bits.Len(uint(len(texts)-1))-1), b.cuts
	if err := b.postAll(texts[:at]); err != nil {
		return err
	}
	if blames == textCount {
		hostBatchLimit(int32(at), 0)
	}
	if err := b.postAll(texts[at:]); err != nil {
		return err
	}
	// One text that was too long says nothing about the size of a batch.
	if blames != textCount && b.cuts == cutsBefore {
		hostBatchLimit(0, int32(max(totalBytes(texts[:at]), totalBytes(texts[at:]))))
	}
	return nil
}

func totalBytes(texts []string) (total int) {
	for _, text := range texts {
		total += len(text)
	}
	return total
}
