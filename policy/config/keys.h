/*
 * Every key of the policy file, described once. Validation, its messages, did-you-mean and the
 * JSON Schema all read this table.
 */
#ifndef GP_KEYS_H
#define GP_KEYS_H

#include "policy.h"

/* What one value is, and the `number` that it gets. */
typedef enum {
    GP_KIND_WHOLE,   /* itself */
    GP_KIND_DECIMAL, /* thousandths */
    GP_KIND_SIZE,    /* MiB */
    GP_KIND_TIME,    /* minutes; 0 for no limit */
    GP_KIND_DATE,    /* seconds since 1970 */
    GP_KIND_VERSION, /* as from gp_read_version */
    GP_KIND_BOOLEAN, /* 0 or 1; but for GP_KEY_THREE_WAY, 1 for false and 2 for true */
    GP_KIND_CHOICE,  /* its index in `choices` */
    GP_KIND_OPTION,  /* gp_option */
    GP_KIND_TEXT,    /* of the key's `alphabet` */
    GP_KIND_OBJECT,  /* with the key's `members` */
} gp_kind;

/* How many values a key has. */
typedef enum {
    GP_SHAPE_ONE,
    GP_SHAPE_LIST,      /* or one alone */
    GP_SHAPE_BY_NAME,   /* an object, whose keys are of the key's `alphabet` */
    GP_SHAPE_PER_MODEL, /* one, or an object with one for each model */
} gp_shape;

typedef enum {
    GP_KEY_REQUIRED = 1 << 0,
    GP_KEY_NOT_EMPTY = 1 << 1,       /* of a list or an object */
    GP_KEY_OR_NULL = 1 << 2,         /* `null` will do too, as will... */
    GP_KEY_OR_FALSE = 1 << 3,        /* ...`false`... */
    GP_KEY_OR_BLANK = 1 << 4,        /* ...""... */
    GP_KEY_OR_ALL = 1 << 5,          /* ...or "all" */
    GP_KEY_THREE_WAY = 1 << 6,       /* of a boolean whose default is neither true nor false */
    GP_KEY_WHOLE_PARTITION = 1 << 7, /* a setting whose rule cannot name hardware */
    GP_KEY_DISCOVERED = 1 << 8,      /* required, unless the policy has "discover": true */
    GP_KEY_END_OF_DAY = 1 << 9,      /* a date with no time takes in all of its day */
} gp_key_flag;

/* What a text may hold. None but a comment may hold control characters. */
typedef struct {
    const char *noun;  /* "a model's name" */
    const char *only;  /* where set, the bytes that it may hold beside ASCII letters and digits */
    const char *never; /* otherwise, those that it may not; NULL for a comment */
    size_t most_bytes;
} gp_alphabet;

typedef struct gp_key {
    const char *name; /* NULL ends a list of keys */
    const char *description;
    gp_kind kind;
    gp_shape shape;
    unsigned flags;
    uint64_t least, most;       /* of a number or a size, in the unit of its kind */
    size_t most_items;          /* 0: as many as the file holds */
    const char *const *choices; /* NULL ends them */
    const gp_alphabet *alphabet;
    const struct gp_key *members;
} gp_key;

extern const gp_key gp_policy_key;   /* the file as a whole */
extern const gp_key gp_comment_key;  /* a member of every object with fixed keys */
extern const gp_key gp_match_keys[]; /* by gp_match */
extern const gp_key gp_rule_keys[];  /* by gp_setting; then those that say where and when */
extern const gp_alphabet gp_model_alphabet;

/* "max_cpus_per_gpu" */
static inline const char *gp_setting_key(gp_setting setting)
{
    return gp_rule_keys[setting].name;
}

/*
 * Reads "2027-01-31", "2027-01-31T18:00" or "2027-01-31 18:00:00" in the local time zone. A date
 * alone is the start of its day, or with `to_its_end` that of the next. It may read the zone's
 * file, so no hook calls it.
 */
bool gp_read_date(const char *text, bool to_its_end, time_t *time);

#endif
