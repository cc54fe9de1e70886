package tokeniser

import (
	"container/heap"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// byteBPE is GPT-2's way, as in RoBERTa and ModernBERT. A word starts as its bytes, and
// neighbours are merged, in the order in which the merges were learnt, until none applies.
type byteBPE struct {
	// bytes has the id of each, or -1 for one that is left out.
	bytes  [256]int32
	merges map[[2]int32]merge

	memo    memo
	symbols []symbol
	queue   mergeQueue
}

type merge struct{ rank, id int32 }

// A symbol is a piece of a word, in a linked list. Its id is -1 once it is merged away.
type symbol struct{ id, previous, next int32 }

func (t *Tokeniser) readBPE(model fields, pre gjson.Result) error {
	if kind := pre.Get("type").Str; kind != "ByteLevel" || !flag(pre.Get("use_regex"), true) {
		return unsupported("pre_tokenizer", kind, "ByteLevel with use_regex")
	}
	for _, key := range []string{"dropout", "continuing_subword_prefix", "end_of_word_suffix", "ignore_merges"} {
		if value := model[key]; value.Str != "" || value.Num != 0 || value.Type == gjson.True {
			return fmt.Errorf("its BPE model has %s, which is not supported", key)
		}
	}
	v, err := readVocabulary(model["vocab"])
	if err != nil {
		return err
	}
	b := &byteBPE{merges: make(map[[2]int32]merge, min(int(v.size), len(model["merges"].Raw)/8))}
	// The vocabulary spells a byte as itself if that is visible, and else by a letter from U+0100.
	for value, standIn := rune(0), rune(0x100); value < 256; value++ {
		letter := value
		if value <= ' ' || 0x7f <= value && value <= 0xa0 || value == 0xad {
			letter, standIn = standIn, standIn+1
		}
		var known bool
		if b.bytes[value], known = v.find(string(letter)); !known {
			b.bytes[value] = -1
		}
	}
	t.words, t.size, t.spaceFirst = b, v.size, flag(pre.Get("add_prefix_space"), true)
	return b.readMerges(model["merges"], &v)
}

// readMerges takes each as "a b", or as ["a", "b"].
func (b *byteBPE) readMerges(list gjson.Result, v *vocabulary) (err error) {
	rank := int32(0)
	list.ForEach(func(_, entry gjson.Result) bool {
		left, right, _ := strings.Cut(entry.Str, " ")
		if entry.IsArray() {
			entry.ForEach(func(_, piece gjson.Result) bool {
				left, right = right, piece.Str
				return true
			})
		}
		first, hasFirst := v.find(left)
		second, hasSecond := v.find(right)
		joined, hasJoined := v.find(left + right)
		if !hasFirst || !hasSecond || !hasJoined {
			err = errors.New("its merges have a piece that is not in the vocabulary")
			return false
		}
		b.merges[[2]int32{first, second}] = merge{rank, joined}
		rank++
		return true
	})
	return err
}

func (b *byteBPE) next(ids []int32, text string) ([]int32, string) {
	size := wordSize(text)
	return b.memo.cut(ids, text[:size], b.pieces), text[size:]
}

func (b *byteBPE) pieces(ids []int32, word string) []int32 {
	b.symbols, b.queue = b.symbols[:0], b.queue[:0]
	for i := range len(word) {
		if id, at := b.bytes[word[i]], int32(len(b.symbols)); id >= 0 {
			b.symbols = append(b.symbols, symbol{id, at - 1, at + 1})
		}
	}
	for at := range int32(len(b.symbols)) {
		b.enqueue(at)
	}
	for len(b.queue) > 0 {
		rank, at := b.queue.pop()
		// An earlier merge may have changed the pair.
		if m, ok := b.mergeAt(at); ok && m.rank == rank {
			left := &b.symbols[at]
			right := &b.symbols[left.next]
			left.id, left.next, right.id = m.id, right.next, -1
			if int(left.next) < len(b.symbols) {
				b.symbols[left.next].previous = at
			}
			b.enqueue(left.previous)
			b.enqueue(at)
		}
	}
	for _, s := range b.symbols {
		if s.id >= 0 {
			ids = append(ids, s.id)
		}
	}
	return ids
}

// mergeAt finds the merge of a symbol with the next.
func (b *byteBPE) mergeAt(at int32) (m merge, ok bool) {
	if at >= 0 && b.symbols[at].id >= 0 && int(b.symbols[at].next) < len(b.symbols) {
		m, ok = b.merges[[2]int32{b.symbols[at].id, b.symbols[b.symbols[at].next].id}]
	}
	return m, ok
}

func (b *byteBPE) enqueue(at int32) {
	if m, ok := b.mergeAt(at); ok {
		b.queue.push(m.rank, at)
	}
}

// A mergeQueue gives the merge of least rank first, and of those the leftmost. Its entries
// bypass Push and Pop, which would allocate for each.
type mergeQueue []uint64

func (q *mergeQueue) Len() int           { return len(*q) }
func (q *mergeQueue) Less(i, j int) bool { return (*q)[i] < (*q)[j] }
func (q *mergeQueue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *mergeQueue) Push(x any)         { *q = append(*q, x.(uint64)) }
func (q *mergeQueue) Pop() any           { *q = (*q)[:len(*q)-1]; return nil }

func (q *mergeQueue) push(rank, at int32) {
	*q = append(*q, uint64(rank)<<32|uint64(at))
	heap.Fix(q, len(*q)-1)
}

func (q *mergeQueue) pop() (rank, at int32) {
	first := (*q)[0]
	heap.Pop(q)
	return int32(first >> 32), int32(first)
}

// wordSize returns the length of the first match of GPT-2's pattern:
//
//	's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
func wordSize(text string) int {
	if text[0] == '\'' {
		for _, ending := range [...]string{"s", "t", "re", "ve", "m", "ll", "d"} {
			if strings.HasPrefix(text[1:], ending) {
				return 1 + len(ending)
			}
		}
	}
	from := 0
	if text[0] == ' ' && len(text) > 1 {
		from = 1
	}
	end := from
	for end < len(text) && (text[end]|0x20)-'a' < 26 {
		end++
	}
	if end > from && (end == len(text) || text[end] < utf8.RuneSelf) {
		return end // The usual word needs no table.
	}
	first, _ := utf8.DecodeRuneInString(text[from:])
	class, last := classOf(first), 0
	for i, r := range text[from:] {
		if classOf(r) == class {
			last = from + i
		} else if class == whiteSpace && last > 0 {
			return last // The last of the spaces goes with the next word.
		} else {
			return from + i
		}
	}
	return len(text)
}

type charClass int

const (
	letters charClass = iota
	numbers
	whiteSpace
	others
)

func classOf(r rune) charClass {
	switch {
	case unicode.IsLetter(r):
		return letters
	case unicode.IsNumber(r):
		return numbers
	case unicode.IsSpace(r):
		return whiteSpace
	}
	return others
}
