package spelling

// maxLetters is more than any term has.
const maxLetters = 255

// An editDistance measures the distance from one word: the fewest letters to add, drop,
// change, or swap with a neighbour.
type editDistance struct {
	word, other []rune
	rows        [3][maxLetters + 1]uint8
}

func appendRunes[T string | []byte](dst []rune, text T) []rune {
	for _, r := range string(text) {
		dst = append(dst, r)
	}
	return dst[:min(len(dst), maxLetters/2+1)]
}

// distance returns the distance to a term, or with asPrefix to the nearest start
// of it. Any result above most means only that it is farther.
func (r *editDistance) distance(term []byte, most int, asPrefix bool) int {
	r.other = appendRunes(r.other[:0], term)
	a, b := r.word, r.other
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	before, above, row := &r.rows[0], &r.rows[1], &r.rows[2]
	for j := range len(a) + 1 {
		above[j] = uint8(j)
	}
	nearest := above[len(a)]
	for i, letter := range b {
		row[0] = uint8(i + 1)
		least := row[0]
		for j, own := range a {
			d := above[j]
			if own != letter {
				d = min(d, above[j+1], row[j]) + 1
				if i > 0 && j > 0 && own == b[i-1] && a[j-1] == letter {
					d = min(d, before[j-1]+1)
				}
			}
			row[j+1], least = d, min(least, d)
		}
		before, above, row = above, row, before
		nearest = min(nearest, above[len(a)])
		if int(least) > most {
			break
		}
	}
	if asPrefix {
		return int(nearest)
	}
	return int(above[len(a)])
}
