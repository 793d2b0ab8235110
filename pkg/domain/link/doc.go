// Package link is what a short link is, the rules of its life, and the interfaces that
// stores, caches and event logs fill.
//
// The interfaces ask for no join, no offset and no transaction across links, so that SQLite and
// Cassandra can both fill them. Any method may fail with ErrUnavailable; comments list other errors.
package link
