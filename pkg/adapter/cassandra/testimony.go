package cassandra

import (
	"context"

	json "github.com/go-json-experiment/json/v1"

	"ginnel/pkg/platform/clock"
)

type testimonies struct{ db *DB }

// Testimonies returns the record of the time that this region's processes have seen pass.
func (db *DB) Testimonies() clock.Testimonies { return testimonies{db} }

// topic gives each region a partition of its own, since a condition holds in one datacenter only.
func (s testimonies) topic() string { return "testimony/" + string(s.db.local.region) }

func (s testimonies) Load(ctx context.Context) (t clock.Testimony, err error) {
	query := cql(`SELECT value FROM cluster_state WHERE topic = ? AND name = 'time'`, s.topic())
	value, found, err := selectOne(ctx, s.db.local, "testimony", query, oneColumn[[]byte])
	if found {
		err = json.Unmarshal(value, &t)
	}
	return t, err
}

// Save has a condition that always holds, so that the servers date the write. One dated by a clock that had
// jumped would hide every later one.
func (s testimonies) Save(ctx context.Context, t clock.Testimony) error {
	value, err := json.Marshal(t)
	if err != nil {
		return err
	}
	_, err = s.db.local.writeIf(ctx, "testimony",
		cql(`UPDATE cluster_state SET value = ? WHERE topic = ? AND name = 'time' IF value != ''`, string(value), s.topic()))
	return harmless(err)
}
