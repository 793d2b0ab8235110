package recorder

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// visitorHasher gives the hash of an address and an agent: a CBC-MAC of exactly two AES blocks, under a key
// derived from the secret and the UTC day. That is a keyed hash like HMAC, for two block operations a click.
type visitorHasher struct {
	secret []byte
	day    int64
	salt   cipher.Block
	// block is here because a local array would escape through the interface.
	block [aes.BlockSize]byte
}

func (h *visitorHasher) hash(at time.Time, address *[16]byte, agentHash uint64) uint64 {
	if day := at.Unix() / secondsPerDay; h.salt == nil || day != h.day {
		mac := hmac.New(sha256.New, h.secret)
		mac.Write([]byte("ginnel visitor " + at.UTC().Format(time.DateOnly)))
		h.salt, _ = aes.NewCipher(mac.Sum(nil)) // Fails only on a key of the wrong length.
		h.day = day
	}
	block := h.block[:]
	h.salt.Encrypt(block, address[:])
	binary.LittleEndian.PutUint64(block, binary.LittleEndian.Uint64(block)^agentHash)
	h.salt.Encrypt(block, block)
	return binary.LittleEndian.Uint64(block)
}
