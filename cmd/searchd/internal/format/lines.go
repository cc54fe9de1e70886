package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
)

// A Line is a line of text that is not blank, without the space around it.
type Line struct {
	Number int
	Text   string
}

// Lines yields the lines of a text file, gzipped or not, decoded as documents
// are.
func Lines(r io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) { readLines(r, yield) }
}

func readLines(r io.Reader, yield func(Line, error) bool) {
	r, err := unpack(r)
	if err == nil {
		r, err = new(decoder).open(r)
	}
	if err != nil {
		yield(Line{}, err)
		return
	}
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), MaxDocument+len("\r\n"))
	scanner.Split(splitLine)
	number := 0
	for scanner.Scan() {
		number++
		// Files joined by cat have a mark at the start of each one.
		text := strings.TrimSpace(strings.TrimLeft(scanner.Text(), byteOrderMark))
		if text != "" && !yield(Line{number, text}, nil) {
			return
		}
	}
	if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		yield(Line{}, fmt.Errorf("stopped at line %d: %w", number+1, errTooLarge))
	} else if err != nil {
		yield(Line{}, err)
	}
}

// splitLine ends a line at LF, CRLF or a lone CR.
func splitLine(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data, '\n')
	if end < 0 {
		end = len(data)
	}
	if cr := bytes.IndexByte(data[:end], '\r'); cr >= 0 && cr < end-1 {
		return cr + 1, data[:cr], nil
	}
	return bufio.ScanLines(data, atEOF)
}
