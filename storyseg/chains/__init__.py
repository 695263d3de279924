"""The lexical chains of Chan, Xie and Meng: links, endpoints, their distributions and the boundary score."""
