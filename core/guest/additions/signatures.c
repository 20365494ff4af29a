/* A shape's signature stands for its keys: their names, places and flags. It holds no address, so compiled code
   can compare it with a constant in every instance. quickjs.c includes this file.

   It is a sum over the keys, so that a change to one is quick. Making a built-in's lazy value does not change
   it, since that would make it depend on which built-ins a policy has used. */

/* Later names are numbered as they turn up, differently in each instance. No compiled code asks for them. */
static JSAtom first_late_atom = UINT32_MAX;

static uint64_t key_signature(uint32_t index, JSAtom atom, int flags)
{
    uint64_t bits = (uint64_t)min_uint32(atom, first_late_atom) << 32 | (index + 1) << 6 | flags;

    /* The finaliser of SplitMix64. */
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static void sign_shape(JSShape *sh)
{
    JSShapeProperty *keys = get_shape_prop(sh);

    sh->signature = 0;
    for (int i = 0; i < sh->prop_count; i++)
        sh->signature += key_signature(i, keys[i].atom, keys[i].flags);
}

static void change_key(JSShape *sh, JSShapeProperty *key, JSAtom atom, int flags)
{
    uint32_t index = key - get_shape_prop(sh);

    sh->signature -= key_signature(index, key->atom, key->flags);
    key->atom = atom;
    key->flags = flags;
    sh->signature += key_signature(index, atom, key->flags);
}
