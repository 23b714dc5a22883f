package natsd

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/minio/highwayhash"
)

// A record in one of the server's block files is its length (4 bytes), sequence (8),
// time (8) and subject's length (2); the subject; the headers' length (4) if it has
// headers; the headers and the body; and a checksum.
const (
	recordHead, recordSum = 22, 8

	hasHeaders   = 1 << 31 // in the length
	erased       = 1 << 63 // in the sequence, as is
	tombstone    = 1 << 62 // which marks the removal of an earlier record
	sequenceBits = 48      // no stream gets further
)

var le = binary.LittleEndian

// salvage takes the damaged records out of the streams' files. The server would cut
// a file off at the first of them, and so destroy every sound record behind it.
// What is taken out goes to the folder "damaged".
func salvage(dir string, log *slog.Logger) error {
	blocks, err := fs.Glob(os.DirFS(dir), "jetstream/*/streams/*/msgs/*.blk")
	if err != nil {
		return err
	}
	var buffer bytes.Buffer
	for _, block := range blocks {
		path := filepath.Join(dir, block)
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		buffer.Reset()
		_, err = buffer.ReadFrom(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		msgs := filepath.Dir(path)
		name := filepath.Base(filepath.Dir(msgs)) + "-" + strings.TrimSuffix(filepath.Base(path), ".blk")
		key := sha256.Sum256([]byte(name))
		sum, err := highwayhash.New64(key[:])
		if err != nil {
			return err
		}
		sound, damaged := sift(buffer.Bytes(), sum)
		if sound == nil {
			continue
		}
		kept := filepath.Join(dir, "damaged", name+".bin")
		log.Error("a file of the data folder is damaged; keeping its sound records", "file", path, "removed", kept)
		// Without its index, the server reads the blocks afresh.
		if err := errors.Join(os.MkdirAll(filepath.Dir(kept), 0o700), replace(kept, damaged), os.RemoveAll(filepath.Join(msgs, "index.db"))); err != nil {
			return err
		}
		if err := replace(path, sound); err != nil {
			return err
		}
	}
	return nil
}

// replace gives a file new contents, all at once.
func replace(path string, data []byte) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// sift parts a block's sound records from its damaged ones, or returns nil if none is damaged.
// A last record that a crash cut short is not damage: it was never acknowledged.
func sift(block []byte, sum hash.Hash) (sound, damaged []byte) {
	var last []byte  // the last sound record that is not a tombstone
	from, at := 0, 0 // the run of sound records so far
	for at < len(block) {
		if n := recordSize(block[at:]); n > 0 && intact(block[at:at+n], sum) {
			if le.Uint64(block[at+4:])&tombstone == 0 {
				last = block[at:]
			}
			at += n
			continue
		}
		next := at + 1
		for next < len(block) && !intact(block[next:next+recordSize(block[next:])], sum) {
			next++
		}
		rest := block[at:]
		if next == len(block) && recordSize(rest) != len(rest) && !intact(rest, sum) {
			break
		}
		if sound == nil {
			sound = make([]byte, 0, len(block))
		}
		sound, damaged = append(sound, block[from:at]...), append(damaged, block[at:next]...)
		if next == len(block) { // Its number must stay taken, or the loss would not show.
			seq, time := le.Uint64(rest[4:]), rest[12:20]
			if last != nil {
				seq, time = le.Uint64(last[4:])+1, last[12:20]
			}
			sound = append(sound, erasedRecord(seq, time, sum)...)
		}
		from, at = next, next
	}
	if sound == nil {
		return nil, nil
	}
	return append(sound, block[from:at]...), damaged
}

// recordSize returns the length of the record that data may start with, or 0.
func recordSize(data []byte) int {
	if len(data) < recordHead+recordSum {
		return 0
	}
	if n := int(le.Uint32(data) &^ hasHeaders); n >= recordHead+recordSum && n <= len(data) {
		return n
	}
	return 0
}

// intact reports whether a record has its checksum, which covers none of its lengths.
func intact(record []byte, sum hash.Hash) bool {
	if len(record) < recordHead+recordSum || le.Uint64(record[4:])&^(erased|tombstone)>>sequenceBits != 0 {
		return false
	}
	subjectEnd, end := recordHead+int(le.Uint16(record[20:])), len(record)-recordSum
	body := subjectEnd
	if le.Uint32(record)&hasHeaders != 0 {
		body += 4
	}
	if body > end {
		return false
	}
	if body > subjectEnd {
		n := int(le.Uint32(record[subjectEnd:]))
		if n > end-body || !bytes.HasSuffix(record[body:body+n], []byte("\r\n\r\n")) {
			return false
		}
	}
	sum.Reset()
	sum.Write(record[4:20])
	sum.Write(record[recordHead:subjectEnd])
	sum.Write(record[body:end])
	return bytes.Equal(sum.Sum(nil), record[end:])
}

func erasedRecord(seq uint64, time []byte, sum hash.Hash) []byte {
	record := append(le.AppendUint64(le.AppendUint32(nil, recordHead+recordSum), seq|erased), time...)
	sum.Reset()
	sum.Write(record[4:])
	return sum.Sum(le.AppendUint16(record, 0))
}
