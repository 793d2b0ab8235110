package linkcache_test

import (
	"testing"

	"ginnel/pkg/linkcache"
	"ginnel/pkg/storetest"
)

func TestConformance(t *testing.T) { storetest.Cache(t, linkcache.New(linkcache.Options{})) }
