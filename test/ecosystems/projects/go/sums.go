package sums

func Add(a, b int) int { return 0 }

func One() int { return 1 }
