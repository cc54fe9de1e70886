package corrupt

import "hash/crc32"

// FlippedBit returns the one bit of data whose flip gives it the CRC-32C want, if there is one.
// A CRC is linear, so a flip changes it by an amount that depends only on the distance to the end.
//
// Two flipped bits never look like one. Wider damage does, with a chance of one in 2²⁹ for each
// byte of data, so the caller must also check that the corrected bytes make sense.
func FlippedBit(data []byte, want uint32) (bit int, ok bool) {
	difference, change := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))^want, uint32(1)
	for bit := 8*len(data) - 1; bit >= 0; bit-- {
		change = change>>1 ^ crc32.Castagnoli*(change&1)
		if change == difference {
			return bit, true
		}
	}
	return 0, false
}
