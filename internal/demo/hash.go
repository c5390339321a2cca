package demo

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
)

// mix is the SplitMix64 step: it turns related inputs into unrelated outputs.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// hash is stable across runs and platforms.
func hash(seed uint64, parts ...string) uint64 {
	h := mix(seed)
	for _, part := range parts {
		for i := range len(part) {
			h = (h ^ uint64(part[i])) * 0x100000001b3
		}
		h = mix(h)
	}
	return h
}

// unit maps a hash to [0, 1).
func unit(h uint64) float64 { return float64(mix(h)>>11) / (1 << 53) }

// pick maps a hash to [0, n).
func pick(h uint64, n int) int { return int(unit(h) * float64(n)) }

// objectID returns the id of the nth thing in a scope.
func objectID(seed uint64, scope string, n int) string {
	h := hash(seed, scope, strconv.Itoa(n))
	b := binary.BigEndian.AppendUint64(make([]byte, 0, 16), h)
	b = binary.BigEndian.AppendUint64(b, mix(h))
	b[0] = 0x60 | b[0]&7 // real ids begin with a timestamp
	return hex.EncodeToString(b[:12])
}

func isObjectID(s string) bool {
	return len(s) == 24 && strings.Trim(s, "0123456789abcdefABCDEF") == ""
}
