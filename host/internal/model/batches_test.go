package model

import "testing"

func TestABatchIsBoundedInBytesAndTexts(t *testing.T) {
	for want, texts := range map[int][]string{
		1:             {"longer", ""},
		2:             {"ab", "cd", "e"},
		maxBatchTexts: make([]string, maxBatchTexts+1),
	} {
		if got := batchSize(texts, 4); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}
