package journal

import "encoding/binary"

// encodeState lays out a struct of integers, little-endian and in order.
func encodeState(state any) string {
	encoded, err := binary.Append(nil, binary.LittleEndian, state)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

// decodeState leaves state zero for a cursor at the start. Each kind of journal has
// a state of its own length, so another kind's cursor reads as a rewrite.
func decodeState(from Cursor, state any) error {
	if from.Position == 0 {
		return nil
	}
	if n, err := binary.Decode([]byte(from.State), binary.LittleEndian, state); err != nil || n != len(from.State) {
		return ErrRewritten
	}
	return nil
}
