BasedOnStyle: Google
ColumnLimit: 100
IncludeBlocks: Preserve
