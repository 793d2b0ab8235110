package link

// Region is topology.Region.
type Region string
