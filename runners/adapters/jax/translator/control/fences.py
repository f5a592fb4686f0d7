def with_fenced_reads(jaxpr):
    return jaxpr
