"""The compiled engine: tests as bit rows, trees, variation, selection and the loop."""
