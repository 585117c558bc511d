"""The ELVis paper's protocol, its methods and its report."""
