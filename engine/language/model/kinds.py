"""The kinds of query that a study of privacy asks. Importing them loads no engine."""

CONCLUSIONS = "unlinkability", "anonymity"
CONDITIONS = "frame-opacity", "well-authentication"
PRIVACY_KINDS = *CONCLUSIONS, *CONDITIONS
