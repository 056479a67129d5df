package sums

import "testing"

func TestAdds(t *testing.T) {
	if Add(1, 2) != 3 {
		t.Fatal("want 3")
	}
}

func TestIsOne(t *testing.T) {
	if One() != 1 {
		t.Fatal("want 1")
	}
}
