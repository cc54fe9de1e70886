package tokeniser

// A memo has the ids of recent short words, since most words of a text are repeats, and
// finding their pieces is slow. A new word takes the place of the one in its slot.
type memo [1 << 14]memoEntry

type memoEntry struct {
	word        [22]byte
	size, count uint8
	ids         [6]int32
}

// cut appends the ids of a word, for which it calls find unless it has them.
func (m *memo) cut(ids []int32, word string, find func(ids []int32, word string) []int32) []int32 {
	if word == "" || len(word) > len(m[0].word) {
		return find(ids, word)
	}
	hash := hashString(word)
	e := &m[(hash^hash>>15)%uint32(len(m))]
	if string(e.word[:e.size]) == word {
		return append(ids, e.ids[:e.count]...)
	}
	first := len(ids)
	if ids = find(ids, word); len(ids)-first <= len(e.ids) {
		e.size, e.count = uint8(copy(e.word[:], word)), uint8(copy(e.ids[:], ids[first:]))
	}
	return ids
}
