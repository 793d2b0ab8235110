package linkcache_test

import (
	"testing"

	"ginnel/pkg/testing/storetest"
	"ginnel/services/redirect/linkcache"
)

func TestConformance(t *testing.T) { storetest.Cache(t, linkcache.New(linkcache.Options{})) }
